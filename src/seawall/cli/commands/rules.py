from collections import defaultdict

import click

from seawall.cli.options import json_option
from seawall.cli.output import complain, say, say_json, say_table
from seawall.core.errors import SeawallError
from seawall.core.text import nearest
from seawall.install.surroundings import Surroundings
from seawall.reports.rules import in_manual_order, page_lines, rule_page, rule_summary, summary_row
from seawall.runtime.registry import built_in_specs


def _complete(_context: click.Context, _parameter: click.Parameter, start: str) -> list[str]:
    return [rule for rule in built_in_specs() if rule.startswith(start)]


@click.command()
@click.argument("rule_id", metavar="[ID]", required=False, shell_complete=_complete)
@json_option
def rules(rule_id: str | None, as_json: bool) -> None:
    """List the rules and their modes here, or explain one."""
    here = Surroundings.here()
    policy = here.policy()
    lacks = defaultdict(str, here.lacking(policy))
    for notice in (*policy.problems, *policy.pending):
        complain(f"Warning: {notice}")
    if rule_id is None:
        summaries = [rule_summary(rule, lacks[rule.spec.id]) for rule in in_manual_order(policy)]
        if as_json:
            say_json(summaries)
        else:
            say_table([summary_row(summary) for summary in summaries])
    elif rule_id not in policy.rules:
        meant = nearest(rule_id, policy.rules)
        raise SeawallError(f"There is no rule {rule_id}. Did you mean {meant}?")
    elif as_json:
        say_json(rule_page(policy.rules[rule_id], lacks[rule_id]))
    else:
        for line in page_lines(rule_page(policy.rules[rule_id], lacks[rule_id])):
            say(line)
