import click

from seawall.cli.polywave.parts import answer, command
from seawall.waves.plan.locating import resolve


@command
@click.option("--impl", default="", metavar="ID", help="A slug, a file name or a path.")
def resolve_impl(repo_dir: str, impl: str) -> None:
    """Find the plan that is named, or the only one that is pending."""
    found = resolve(repo_dir, impl)
    answer(
        {
            "impl_path": found.plan.path,
            "slug": found.plan.slug,
            "resolution_method": found.method,
            "pending_count": found.pending_count,
        }
    )
