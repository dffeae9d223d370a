"""The command that compiles the kernels ahead of time."""

import click


@click.command(epilog="\b\nExample:\n  postwarden precompile --level x86-64-v3")
@click.option(
    "--level",
    "levels",
    multiple=True,
    help="A family of CPUs, such as x86-64-v3. Repeat it for several.  [default: every one of this architecture]",
)
def precompile(levels: tuple[str, ...]) -> None:
    """Compile the kernels into this installation, as when building an image.

    Each start then loads the fastest ones that its CPU can run, and compiles nothing.
    """
    from postwarden.worker import precompile

    precompile.precompile(levels)
