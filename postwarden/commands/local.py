"""Commands that run Kafka and Redis on this machine."""

import time
from contextlib import suppress
from pathlib import Path

import click

_PORT = click.IntRange(0, 65535)


@click.command(epilog="\b\nExample:\n  postwarden stack --dir stack-data")
@click.option("--kafka-port", type=_PORT, default=9092, show_default=True, help="0 picks a free one.")
@click.option("--redis-port", type=_PORT, default=6379, show_default=True, help="0 picks a free one.")
@click.option(
    "--dir",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    help="Keep the data and logs here.  [default: a temporary folder]",
)
@click.option("--fetch-only", is_flag=True, help="Download Kafka if need be, and stop.")
def stack(kafka_port: int, redis_port: int, folder: Path | None, fetch_only: bool) -> None:
    """Run Apache Kafka and Redis on loopback until stopped."""
    from postwarden.worker.local.processes import interrupt_on_termination
    from postwarden.worker.local.programs import kafka_class_path
    from postwarden.worker.local.stack import local_stack

    if fetch_only:
        kafka_class_path()
        return
    interrupt_on_termination()
    with suppress(KeyboardInterrupt), local_stack(kafka_port, redis_port, folder) as services:
        click.echo(f"ready brokers={services.brokers} redis={services.redis_url}")
        while True:
            services.check_alive()
            time.sleep(0.5)


@click.command(epilog="\b\nExample:\n  postwarden demo --rate 50")
@click.option(
    "--rate",
    type=click.FloatRange(min=0, min_open=True),
    default=20,
    show_default=True,
    help="Posts to publish a second.",
)
def demo(rate: float) -> None:
    """Stream sample posts through a local stack, and watch the verdicts."""
    from postwarden.worker.local.demo import run_demo
    from postwarden.worker.local.processes import interrupt_on_termination

    interrupt_on_termination()
    run_demo(rate)
