"""The hashtag learner, and a look at what it has learnt."""

from dataclasses import replace

import click

from postwarden.models.errors import PostwardenError
from postwarden.options import CLUSTER, METRICS, with_settings
from postwarden.worker.settings import Settings


@click.group(
    invoke_without_command=True,
    subcommand_metavar="[similar TAG]",
    epilog="\b\nExample:\n  postwarden hashtags --redis-url redis://localhost:6379",
)
@with_settings(*CLUSTER, "input_topic", "input_format", "group", "redis_url", "model", "most_lag", *METRICS)
def hashtags(settings: Settings) -> None:
    """Learn hashtag vectors from the input topic, and keep them fresh in Redis."""
    context = click.get_current_context()
    context.obj = settings
    if context.invoked_subcommand is None:
        import uvloop

        from postwarden.worker.metrics import serve_metrics

        health = serve_metrics(settings)  # Before the slow imports, so that a probe is answered on a busy node.
        from postwarden.worker.hashtags.app import run_learner

        uvloop.run(run_learner(settings, health))


@hashtags.command(epilog="\b\nExample:\n  postwarden hashtags similar cricket --count 5")
@click.argument("tag")
@click.option("--count", type=click.IntRange(min=1), default=10, show_default=True, help="How many to list.")
@with_settings("redis_url", "model")
def similar(settings: Settings, tag: str, count: int) -> None:
    """List a tag's nearest tags, from the bundle and Redis together, with their cosines."""
    from postwarden.worker.hashtags.similar import TagSearch
    from postwarden.worker.output.terminal import without_codes

    before = click.get_current_context().obj  # The same flags may stand before `similar`.
    settings = replace(settings, redis_url=settings.redis_url or before.redis_url, model=settings.model or before.model)
    if (nearest := TagSearch(settings).nearest(tag, count)) is None:
        remedy = (
            "it gets one when a learner has seen it in a few posts"
            if settings.redis_url
            else "give --redis-url to look there"
        )
        raise PostwardenError(f"that tag has no vector: {remedy}")
    for name, cosine in nearest:
        click.echo(f"#{without_codes(name)}\t{cosine:.3f}")
