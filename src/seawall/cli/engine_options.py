"""The options that `seawall run` and `seawall worker` find each other by."""

import click

remote_option = click.option(
    "--remote", metavar="NAME", help="The Git remote that code travels through.  [default: origin]"
)
task_queue_option = click.option(
    "--task-queue", metavar="NAME", help="Temporal's queue.  [default: one for this project]"
)
