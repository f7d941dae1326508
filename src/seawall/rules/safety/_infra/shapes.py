"""The commands that are known by their shape; see shell/shapes.py."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from seawall.rules.safety._infra import losses
from seawall.shell.shapes import Shape

_TERRAFORM = "terraform|tofu|terragrunt"
_DELETE_KUBERNETES = "kubectl|oc|k delete"
_STATEFUL = (
    "namespace namespaces ns pv pvc persistentvolume* crd crds customresourcedefinition* secret "
    "secrets volumesnapshot* kafkatopic*"
)
_AMONG_KINDS = "|".join(f"{k}|{k}/*|{k},*|*,{k}|*,{k},*" for k in _STATEFUL.split())
# Their commands are a noun and a verb, in either order.
_SERVICES = (
    "algolia|confluent|doctl|doppler|fly|flyctl|hcloud|hf|huggingface-cli|hub-tool|influx|infisical"
    "|kaf|kafkactl|kopia|linode-cli|neon|neonctl|oci|openstack|pscale|pulsar-admin|rabbitmqadmin"
    "|railway|rpk|scw|supabase|tea|upstash|velero|wrangler"
)
_STORES = "|".join(losses.STORES)
_DELETES = "delete|delete-*|destroy|purge|remove|rm|clear|unset"
_GRADLE_PUBLISH = "publish|*:publish|*publishtosonatype|*publish*tomavencentral*|*publishplugins"
# A build tool takes many goals, so a shape would take the value of one of these for a goal.
_VALUED = ("-pl", "--projects", "-P", "-rf", "-x", "--exclude-task")
_BUILD_TOOLS = ("mvn", "mvnw", "mvnd", "gradle", "gradlew")

_SHAPES = {
    losses.INFRASTRUCTURE: f"""
        {_TERRAFORM} destroy
        {_TERRAFORM} apply -destroy|--destroy
        {_TERRAFORM} state rm
        {_TERRAFORM} workspace delete -force
        terragrunt run-all|run destroy
        pulumi destroy|down
        pulumi stack rm
        cdk|cdktf destroy
        serverless|sls|sst remove
        sam delete
        aws kms schedule-key-deletion
        az deployment group create ... complete --mode
        eksctl delete cluster
        doctl compute|databases|kubernetes ... delete|rm
        heroku apps:destroy|addons:destroy
        fly|flyctl apps|volumes|volume destroy
        aws organizations close-account""",
    losses.KUBERNETES: f"""
        {_DELETE_KUBERNETES} {_AMONG_KINDS}
        {_DELETE_KUBERNETES} all --all
        {_DELETE_KUBERNETES} --all --all-namespaces|-A
        oc delete project
        helm uninstall|delete""",
    losses.OBJECTS: """
        aws s3 rm --recursive
        aws s3 rb --force
        aws s3api delete-bucket|delete-objects
        gsutil rm -r|-R !-n
        gsutil rm ... *[*]*
        gcloud storage rm -r|-R|--recursive
        az storage blob|file delete-batch
        azcopy remove|rm --recursive
        rclone purge|delete !-n
        s3cmd del|rm|rb -r|--recursive !-n
        mc rm|rb -r|--recursive|--force
        gcloud storage rm ... *[*]*
        az storage remove --recursive
        s5cmd rm ... *[*]*""",
    losses.MIRROR: """
        gsutil rsync -d !-n
        gcloud storage rsync ... gs://* --delete-unmatched-destination-objects
        az storage blob sync !--delete-destination=false
        azcopy sync --delete-destination
        rclone sync !-n
        mc|mcli mirror --remove !--fake
        s3cmd sync --delete-removed !-n
        s5cmd|b2 sync --delete""",
    losses.COMMITS: "gh repo sync --force",
    losses.VOLUMES: """
        docker|podman|nerdctl volume rm|remove|prune
        docker|podman|nerdctl system prune --volumes
        docker|podman|nerdctl compose down -v|--volumes
        docker-compose|podman-compose down -v|--volumes
        podman system reset""",
    losses.DATABASE: """
        prisma migrate reset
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
        bq rm
        console doctrine:database:drop|doctrine:schema:drop --force|-f
        mikro-orm schema:drop|schema:fresh --run|-r
        atlas schema clean
        pg_restore --clean|-c -d|--dbname""",
    losses.SCHEMA: """
        prisma db push --force-reset|--accept-data-loss
        drizzle-kit push|push:* --force
        astro db push --force-reset
        atlas schema apply --auto-approve
        skeema push --allow-unsafe
        typeorm schema:sync
        console doctrine:schema:update --force|-f""",
    losses.HOSTED: f"""
        gh|glab repo|release|gist|issue|project|codespace delete
        gh secret delete|remove
        glab variable delete
        npm|pnpm unpublish
        gem|cargo yank
        {_SERVICES} ... {_STORES} {_DELETES}
        {_SERVICES} {_DELETES} {_STORES}
        aws ec2 deregister-image
        az storage message clear
        heroku pg:backups:delete
        netlify sites:delete
        firebase functions:secrets:destroy|hosting:sites:delete
        vercel rm|remove
        vercel env|project rm|remove
        wrangler kv namespace delete
        wrangler vectorize delete
        nats stream|str|kv|object rm|purge
        kafka-topics|kafka-topics.sh --delete
        kafka-delete-records|kafka-delete-records.sh --offset-json-file
        rabbitmqctl delete_queue|purge_queue|delete_vhost|reset|force_reset
        celery purge
        solr delete
        redis-cli|valkey-cli ft.dropindex
        etcdctl del --prefix
        consul kv delete -recurse
        vault|bao delete
        vault|bao kv delete|destroy
        vault|bao kv metadata delete
        vault|bao secrets disable
        op item|vault|document delete !--archive
        docker|podman secret rm|remove
        crane|skopeo|oras delete
        regctl|oras tag|image|manifest delete|rm
        restic|rustic forget|prune !-n
        borg delete|prune|compact !-n
        duplicity remove-* --force
        barman delete
        pgbackrest expire|stanza-delete
        wal-g delete --confirm
        tarsnap -d
        zfs|zpool destroy !-n""",
    losses.RELEASE: f"""
        npm|pnpm|yarn|bun|lerna|changeset|jsr|deno|vsce publish
        yarn npm publish
        cargo publish !-n
        uv|poetry|hatch|flit|pdm|maturin publish
        twine upload
        gem|nuget push
        dotnet nuget push
        dart|flutter pub publish !-n
        mix hex.publish
        mvn|mvnw|mvnd ... deploy|deploy:*|release:perform !-Dmaven.deploy.skip
        gradle|gradlew ... {_GRADLE_PUBLISH} !-m
        sbt ... publish|publishsigned
        lein deploy
        pod trunk push""",
}


def loss_by_shape(program: str, args: Sequence[str]) -> losses.Loss | None:
    if program in _BUILD_TOOLS:
        args = [word for before, word in pairwise(("", *args)) if before not in _VALUED]
    return next((loss for shape, loss in _shapes_of(program) if shape.fits(program, args)), None)


@lru_cache(maxsize=512)
def _shapes_of(program: str) -> list[tuple[Shape, losses.Loss]]:
    lines = ((line, loss) for loss, text in _SHAPES.items() for line in text.strip().splitlines())
    return [(Shape(line), loss) for line, loss in lines if program in line.split()[0].split("|")]
