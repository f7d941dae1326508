"""Commands whose effect lies outside the repository, where Git cannot undo it."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from msgspec import Struct

from seawall.shell.commands import Command
from seawall.shell.shapes import Shape, has_option, invocations


class Loss(Struct, frozen=True):
    effect: str  # completes "it would..."
    instead: str
    shapes: str = ""  # one a line; see shell/shapes.py


_ASK = "Leave that to the user."
_TERRAFORM = "terraform|tofu|terragrunt"
_DELETE_KUBERNETES = "kubectl|oc|k delete"
_STATEFUL = "namespace namespaces ns pv pvc persistentvolume* crd crds customresourcedefinition*"
_AMONG_KINDS = "|".join(f"{k}|{k}/*|{k},*|*,{k}|*,{k},*" for k in _STATEFUL.split())

_LOSSES = (
    Loss(
        "destroy infrastructure",
        "Show the user what would go, as `terraform plan -destroy` does.",
        f"""{_TERRAFORM} destroy
        {_TERRAFORM} apply -destroy|--destroy
        {_TERRAFORM} state rm
        {_TERRAFORM} workspace delete -force
        terragrunt run-all|run destroy
        pulumi destroy|down
        pulumi stack rm
        cdk|cdktf destroy
        serverless|sls|sst remove
        sam delete
        aws cloudformation delete-stack
        aws ec2 terminate-instances|delete-volume|delete-snapshot
        aws eks|ecs|redshift delete-cluster
        aws kms schedule-key-deletion
        aws route53 delete-hosted-zone
        eksctl delete cluster
        gcloud projects delete
        gcloud compute instances|disks|snapshots delete
        gcloud container clusters delete
        az group|vm|aks|disk delete
        doctl compute|databases|kubernetes ... delete|rm
        heroku apps:destroy|addons:destroy
        fly|flyctl apps|volumes|volume destroy""",
    ),
    Loss(
        "delete Kubernetes resources, and the data that they hold",
        "Show the user what would go: `kubectl delete namespace NAME --dry-run=server`.",
        f"""{_DELETE_KUBERNETES} {_AMONG_KINDS}
        {_DELETE_KUBERNETES} all --all
        {_DELETE_KUBERNETES} --all --all-namespaces|-A
        oc delete project
        helm uninstall|delete""",
    ),
    Loss(
        "delete stored objects in bulk",
        "List them for the user first, as `aws s3 rm s3://BUCKET/PATH --recursive --dryrun` does.",
        """aws s3 rm --recursive
        aws s3 rb --force
        aws s3 sync ... s3://* --delete
        aws s3api delete-bucket|delete-objects
        gsutil rm -r|-R !-n
        gsutil rm ... *[*]*
        gsutil rsync -d !-n
        gcloud storage rm -r|-R|--recursive
        gcloud storage buckets delete
        az storage blob|file delete-batch
        az storage container|account|share delete
        azcopy remove|rm --recursive
        rclone purge|delete !-n
        s3cmd del|rm|rb -r|--recursive !-n
        mc rm|rb -r|--recursive|--force""",
    ),
    Loss(
        "remove container volumes, with their data",
        "Stop the containers and keep their volumes: `docker compose down`.",
        """docker|podman|nerdctl volume rm|remove|prune
        docker|podman|nerdctl system prune --volumes
        docker|podman|nerdctl compose down -v|--volumes
        docker-compose|podman-compose down -v|--volumes
        podman system reset""",
    ),
    Loss(
        "empty or delete a database",
        "Write a migration that keeps the data, or leave the reset to the user.",
        """prisma migrate reset
        prisma db push --force-reset|--accept-data-loss
        rails|rake ... db:drop|db:drop:*|db:reset|db:purge|db:migrate:reset|db:schema:load
        rails|rake ... db:truncate_all|db:seed:replant
        manage.py|django-admin flush|reset_db
        manage.py|django-admin migrate * zero
        artisan migrate:fresh|migrate:refresh|migrate:reset|db:wipe
        mix ecto.drop|ecto.reset
        alembic downgrade base
        flyway clean
        liquibase drop-all|dropall
        sequelize|sequelize-cli db:drop|db:migrate:undo:all
        typeorm schema:drop
        knex migrate:rollback --all
        dotnet ef database drop
        diesel|sqlx database|db drop|reset
        dbmate drop
        supabase db reset
        supabase projects delete
        heroku pg:reset
        turso db destroy
        wrangler d1 delete
        firebase firestore:delete|database:remove
        redis-cli|valkey-cli|keydb-cli flushall|flushdb
        mongosh|mongo ... *.dropdatabase(*|*.drop(*
        mongorestore --drop
        aws rds delete-db-instance|delete-db-cluster|delete-db-snapshot
        aws dynamodb delete-table
        gcloud sql instances|databases delete
        az sql|postgres|mysql|cosmosdb ... delete
        bq rm""",
    ),
    Loss(
        "delete what is hosted there",
        _ASK,
        """gh|glab repo delete
        gh|glab release delete
        npm|pnpm unpublish
        gem|cargo yank""",
    ),
    Loss(
        "publish a package, and its version can never be used again",
        "Check it, as `npm publish --dry-run` does, and leave the release to the user.",
        """npm|pnpm|yarn|bun|lerna|changeset|jsr|deno|vsce publish
        yarn npm publish
        cargo publish !-n
        uv|poetry|hatch|flit|pdm|maturin publish
        twine upload
        gem|nuget push
        dotnet nuget push
        dart|flutter pub publish !-n
        mix hex.publish""",
    ),
)
_THE_USERS = Loss("do what cannot be undone", _ASK)
_REHEARSALS = ("--dry-run", "--dryrun", "--dryRun", "--preview-only", "--what-if", "--help")
_TEST_SETTINGS = ("RAILS_ENV=test", "MIX_ENV=test", "--env=testing")
_READ_STDIN = ("redis-cli", "valkey-cli", "keydb-cli", "mongosh", "mongo")


def loss_from(command: Command, more: Sequence[str], allowed: Sequence[str]) -> Loss | None:
    """`more` and `allowed` are the user's own shapes."""
    for program, args in _readings(command):
        candidates = [*_shapes_of(program), *((Shape(text), _THE_USERS) for text in more)]
        for shape, loss in candidates:
            if shape.fits(program, args) and not _is_harmless(command, args):
                is_allowed = any(Shape(text).fits(program, args) for text in allowed)
                return None if is_allowed else loss
    return None


def _readings(command: Command) -> Iterator[tuple[str, Sequence[str]]]:
    yield from invocations(command)
    if command.stdin and command.program in _READ_STDIN:
        for line in command.stdin.splitlines()[:200]:
            yield command.program, line.split()


def _is_harmless(command: Command, args: Sequence[str]) -> bool:
    """A dry run, a request for help, or the reset of a database that is there for tests."""
    settings = (*args, *(f"{name}={value}" for name, value in command.env.items()))
    asks = "-help" in args or args[-1:] in (("-h",), ("help",))
    return asks or has_option(args, _REHEARSALS) or any(s in settings for s in _TEST_SETTINGS)


@lru_cache(maxsize=512)
def _shapes_of(program: str) -> list[tuple[Shape, Loss]]:
    lines = ((line, loss) for loss in _LOSSES for line in loss.shapes.splitlines())
    return [(Shape(line), loss) for line, loss in lines if program in line.split()[0].split("|")]
