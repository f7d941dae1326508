import re

import pytest

from seawall.rules.safety._infra import losses
from tests.support import cases

COMMANDS = cases(
    ask="""
        terraform -chdir=infra destroy -auto-approve
        tofu apply -destroy
        cd infra && AWS_PROFILE=prod terragrunt run-all destroy
        pulumi destroy --yes
        npx cdk destroy --all
        aws --profile prod --region eu-west-1 cloudformation delete-stack --stack-name web
        az group delete -n shop -y
        kubectl --context prod delete ns shop
        kubectl delete -n shop pvc/data-0
        kubectl delete deploy,pvc -l app=db
        kubectl delete namespace shop --dry-run=none
        kubectl delete pods --all -A
        helm uninstall db
        aws s3 rm s3://assets/ --recursive
        aws s3 sync . s3://site --delete
        gsutil -m rm -rf gs://assets
        gsutil rm 'gs://assets/**'
        gcloud storage rm --recursive gs://assets
        rclone purge remote:backups
        docker volume ls -q | xargs docker volume rm
        docker compose -f dev.yml down --remove-orphans -v
        sudo docker system prune -af --volumes
        npx prisma@latest migrate reset --force
        pnpm prisma db push --force-reset
        bundle exec rails db:create db:drop
        docker compose exec web python3 manage.py flush --noinput
        php artisan migrate:fresh --seed
        redis-cli -h cache -n 2 FLUSHALL
        echo flushdb | redis-cli
        ssh prod 'redis-cli flushall'
        mongosh shop --eval 'db.dropDatabase()'
        gh repo delete acme/site --yes
        npm publish --access public
        npm publish --dry-run=false
        python -m twine upload dist/*
        cargo +nightly publish
        uv publish
    """,
    pass_="""
        terraform plan -destroy
        terraform apply
        terraform destroy -help
        pulumi destroy --preview-only
        kubectl delete pod web-0 -n ns
        kubectl delete pod ns
        kubectl get ns,pvc
        kubectl delete ns shop --dry-run=client
        aws s3 rm s3://assets/one.png
        aws s3 rm s3://assets --recursive --dryrun
        aws s3 ls --recursive
        aws ec2 terminate-instances help
        gsutil rm gs://assets/one.png
        rclone purge -n remote:backups
        docker volume ls
        docker compose down
        docker run --rm -v data:/data alpine ls
        docker system prune -f
        prisma migrate dev
        RAILS_ENV=test bin/rails db:reset
        python manage.py migrate
        redis-cli get flushall
        mongosh --eval 'db.users.dropIndex("a")'
        gh repo view
        npm publish --dry-run
        npm view publish
        npm run publish-docs
        cargo publish -n
        git commit -m 'terraform destroy'
        echo 'kubectl delete ns shop' > notes.md
        grep -r FLUSHALL src
    """,
)
CLOUDS = cases(
    ask="""
        gcloud memorystore instances delete cache --location us-east1
        gcloud --project shop --quiet beta pubsub topics delete orders
        gcloud run services delete web
        gcloud run jobs delete nightly
        gcloud deploy delivery-pipelines delete web
        gcloud compute --zone a instances delete web
        gcloud secrets versions destroy 3 --secret key
        gcloud tasks queues purge mail
        gcloud firestore bulk-delete
        gcloud storage buckets delete gs://assets
        gcloud storage rm 'gs://assets/**'
        aws secretsmanager delete-secret --secret-id key
        aws --no-cli-pager --region=eu-west-1 sqs purge-queue --queue-url q
        aws ecr batch-delete-image --repository-name web --image-ids imageTag=1
        aws backup delete-recovery-point --backup-vault-name v
        aws ec2 terminate-instances --instance-ids i-1 --no-dry-run
        aws kms schedule-key-deletion --key-id k
        aws s3api delete-objects --bucket b --delete file://list.json
        aws --endpoint-url https://r2.example.com s3api delete-bucket --bucket b
        aws s3 sync --delete . "$DESTINATION" --exclude '*.map'
        az deployment group create -g shop --mode Complete
        aws some-new-service delete-thing
        az keyvault secret purge --name key --vault-name v
        az --only-show-errors servicebus queue delete -n mail
        az acr repository delete -n shop --repository web
        az storage blob delete-batch -s assets
        az storage container delete -n assets
    """,
    pass_="""
        gcloud memorystore instances list
        gcloud memorystore instances delete --help
        gcloud help compute instances delete
        gcloud functions deploy delete-user
        gcloud functions logs read delete-user
        gcloud run jobs execute purge-cache
        gcloud scheduler jobs run delete-old-rows
        gcloud compute ssh web --command delete
        gcloud compute instances create web --deletion-protection
        gcloud config configurations delete old
        gcloud projects remove-iam-policy-binding shop --member m --role r
        gcloud tasks delete 123 --queue mail
        aws --profile delete-me sts get-caller-identity
        aws s3 cp delete-me.txt s3://assets/
        aws s3 sync s3://site . --delete
        az deployment group create -g shop --mode Incremental
        gcloud storage cat delete-me
        aws logs tail delete-user
        aws lambda invoke --function-name delete-user out.json
        aws cloudformation wait stack-delete-complete --stack-name web
        aws kms cancel-key-deletion --key-id k
        aws ec2 delete-volume --volume-id v --dry-run
        aws ec2 delete-tags --resources i-1
        aws sqs delete-message --queue-url q --receipt-handle h
        aws dynamodb delete-item --table-name t --key k
        aws s3api delete-object --bucket b --key one.png
        aws --endpoint-url=http://localhost:4566 sqs delete-queue --queue-url q
        AWS_ENDPOINT_URL=http://127.0.0.1:4566 aws s3 rb s3://b --force
        az group show --name delete
        az keyvault secret list-deleted --vault-name v
        az storage blob delete -c assets -n one.png
        az storage blob service-properties delete-policy show
        az cdn endpoint purge --content-paths '/*'
    """,
)
SERVICES = cases(
    ask="""
        npx drizzle-kit push --force
        bun x drizzle-kit push --force
        pnpm drizzle-kit push:pg --force
        atlas schema apply --url postgres://db --auto-approve
        php bin/console doctrine:schema:update --force
        mongosh shop --eval 'db.users.deleteMany({})'
        mongosh shop --eval 'db.users.updateMany({}, {$set: {a: 1}})'
        algolia indices delete products
        kafka-topics.sh --bootstrap-server k:9092 --delete --topic orders
        rpk topic delete orders
        confluent kafka topic delete orders
        rabbitmqctl purge_queue mail
        rabbitmqadmin delete queue name=mail
        nats stream rm ORDERS
        vault kv metadata delete secret/shop
        kubectl delete secret db-password
        gh secret delete TOKEN
        npx wrangler secret delete TOKEN
        wrangler r2 bucket delete assets
        fly secrets unset TOKEN
        doctl registry delete
        crane delete ghcr.io/acme/web:1
        restic -r s3:backups forget --keep-last 1 --prune
        restic -r /srv/backups --password-file key prune
        borg compact
        duplicity remove-older-than 1M --force s3://backups
        gh repo sync me/fork --force
        gh api -X PATCH repos/me/app/git/refs/heads/main -f sha=abc -F force=true
        curl -X DELETE localhost:8080/v1/schema/Article
        curl -X DELETE localhost:8081/subjects/orders-value
        curl -X DELETE "$SCHEMA_REGISTRY_URL/subjects/orders-value/versions/1"
        curl -X DELETE 'https://psrc-1.confluent.cloud/subjects/orders-value?permanent=true'
        borg delete host:repo
        velero backup delete nightly
        rclone sync ./site remote:site
        mc mirror --remove site prod/site
        gcloud storage rsync site gs://site -r --delete-unmatched-destination-objects
        azcopy sync site https://a.blob.core.windows.net/site --delete-destination=true
        rsync -avz --delete -e 'ssh -p 22' site/ web:/srv/site/
        mvn deploy
        ./mvnw -B -pl core clean deploy -DskipTests
        mvn release:prepare release:perform
        ./gradlew build :core:publish
    """,
    pass_="""
        npx drizzle-kit push
        npx drizzle-kit generate --force
        atlas schema apply --url postgres://db --auto-approve --dry-run
        php bin/console doctrine:schema:update --dump-sql
        mongosh shop --eval 'db.users.deleteMany({old: true})'
        mongosh shop --eval 'db.users.updateMany({old: true}, {})'
        algolia objects delete products --object-ids 1
        kafka-topics.sh --bootstrap-server k:9092 --describe --topic orders
        rpk topic create delete
        rabbitmqctl list_queues
        vault kv get secret/delete
        kubectl get secret db-password
        gh secret list
        gh cache delete --all
        wrangler kv key delete one --binding KV
        wrangler queues consumer remove mail worker
        restic forget --keep-last 1 --dry-run
        restic prune -n
        duplicity remove-older-than 1M s3://backups
        gh repo sync me/fork
        gh api -X PATCH repos/me/app/git/refs/heads/main -f sha=abc
        curl localhost:8081/subjects/orders-value
        curl -X DELETE localhost:8081/subjects/7
        curl -X DELETE localhost:3000/subjects/maths
        rclone sync -n ./site remote:site
        rclone copy ./site remote:site
        mc mirror site prod/site
        mc mirror --remove --dry-run site prod/site
        azcopy sync site https://a.blob.core.windows.net/site --delete-destination=false
        rsync -avzhn --delete site/ web:/srv/site/
        rsync -avz --delay-updates site/ web:/srv/site/
        rsync -a --delete web:/srv/site/ site/
        mvn clean install
        mvn deploy -DaltDeploymentRepository=local::file:target/repo
        mvn -pl deploy test
        mvn deploy -Dmaven.deploy.skip=true
        mvn release:perform -DdryRun=true
        ./gradlew publishToMavenLocal
        ./gradlew build -x publish
        git rm index
    """,
)
REQUESTS = cases(
    ask="""
        gh api -X DELETE repos/acme/site
        gh api --method=delete '/repos/{owner}/{repo}'
        gh api -X DELETE "repos/$(cat name)"
        gh api -X DELETE repos/acme/site/actions/secrets/TOKEN
        gh api -X DELETE repos/acme/site/git/refs/heads/team/work
        gh api -X DELETE orgs/acme/packages/container/web/versions/7
        gh api -X DELETE repos/$OWNER/$REPO
        curl -X DELETE https://gitlab.example.com/api/v4/projects/42
        curl -X DELETE https://search.example.com/products
        curl -X DELETE localhost:3000/api/users
        curl -X DELETE localhost:5000/v2/web/manifests/sha256:1a
        curl -X POST https://shop.algolia.net/1/indexes/products/clear
        curl 'localhost:8983/solr/admin/collections?action=DELETE&name=products'
        glab api -X DELETE projects/42
        az rest --method delete --url https://management.azure.com/subscriptions/1/resourceGroups/g
        curl -sX DELETE -H 'Accept: application/json' https://api.github.com/repos/acme/site
        curl -X DELETE https://git.example.com/api/v1/repos/acme/site
        curl -XDELETE localhost:9200/products
        curl --request DELETE 'https://search.example.com:9200/logs-*?pretty'
        curl -X DELETE "$ES_URL/products"
        curl -X DELETE https://es.example.com/products/
        curl -X DELETE https://search-shop-1a2b.eu-west-1.es.amazonaws.com/products
        curl -X POST localhost:9200/products/_delete_by_query -d '{"query":{"match_all":{}}}'
        curl -X DELETE http://localhost:7700/indexes/movies
        curl -X DELETE localhost:15672/api/queues/%2F/mail/contents
        curl -X DELETE https://vault.example.com/v1/secret/metadata/shop
        curl -X DELETE https://registry.example.com/v2/acme/web/manifests/sha256:1a
        curl -X DELETE https://api.example.com/v1/backups/17
        curl -X DELETE https://api.digitalocean.com/v2/droplets/17
        curl https://backboard.railway.app/graphql/v2 -d 'mutation { volumeDelete(volumeId: 1) }'
        wget --method=DELETE https://kafka.example.com/v3/clusters/a/topics/orders
        http DELETE :9200/products
    """,
    pass_="""
        gh api repos/acme/site
        gh api -X DELETE repos/acme/site/issues/comments/7
        gh api -X DELETE repos/acme/site/issues/7/labels/bug
        gh api -X DELETE "repos/$(cat name)/subscription"
        gh api -X DELETE repos/acme/site/actions/caches/7
        gh api graphql -f query='mutation { deleteIssueComment(input: {id: 1}) { id } }'
        curl -X DELETE http://localhost:3000/api/users/42
        curl -X DELETE localhost:8000/api/topics/intro
        curl -X DELETE localhost:8082/api/topics/7
        curl -X DELETE http://shop.test/api/repos/acme/site
        curl -X DELETE https://staging.example.com/api/projects/42
        curl -X DELETE https://staging.example.com/api/topics/42
        curl -X DELETE https://es.example.com/api/users/42
        curl -X DELETE "$API_URL/todos/$ID"
        curl -X DELETE "$NOTES_URL/session"
        curl -X DELETE "$BASE_URL/api/collections/$ID"
        curl -X DELETE http://api:8080/api/topics/intro
        curl -X DELETE https://api.example.es/session
        curl -X DELETE 'localhost:3000/api/users?id=42'
        curl -X DELETE localhost:3000/api/users -d '{"id": 42}'
        curl 'localhost:8983/solr/admin/collections?action=LIST'
        curl localhost:9200/products
        curl -X DELETE localhost:9200/products/_doc/1
        curl -X DELETE localhost:9200/_pit
        curl -X POST localhost:9200/products/_delete_by_query -d '{"query":{"term":{"id":1}}}'
        curl -X DELETE http://localhost:7700/indexes/movies/documents/7
        curl localhost:4000/graphql -d 'mutation { deleteTopic(id: 1) }'
        curl -d 'DELETE /indexes/a' https://example.com/notes
        http DELETE :3000/api/users/42
    """,
)
SCRIPTS = {
    "reset": "prisma migrate reset",
    "fresh": "npm run build && npm run reset",
    "batch": "run-s build res*",
    "build": "tsc",
    "deploy": "echo done",
    "predeploy": "aws s3 sync dist s3://site --delete",
    "down": "docker compose down",
    "release": "npm publish",
    "loop": "npm run loop",
    "odd": 7,
    "db:push": "drizzle-kit push",
}
THROUGH_SCRIPTS = cases(
    ask="""
        npm run reset
        yarn fresh
        bun run batch
        pnpm run deploy
        npm run down -- -v
        npm run db:push -- --force
        cd src && npm run -s reset
        npm --prefix packages/db run wipe
        npm run wipe -w @shop/db
        pnpm --filter ./packages/db wipe
        yarn workspace @shop/db wipe
    """,
    pass_="""
        npm run build
        npm run down
        npm run release -- --dry-run
        npm run db:push
        npm run loop
        npm run odd
        npm run wipe
        npm install reset
        cd broken && npm run reset
    """,
)


@pytest.mark.parametrize(("command", "verdict"), COMMANDS + CLOUDS + SERVICES + REQUESTS)
def test_commands(shared_guard, command, verdict):
    assert shared_guard.only("destructive-infra", "ask").verdict(command) == verdict


@pytest.mark.parametrize(
    ("tool", "tool_input", "decision"),
    [
        ("mcp__github__delete_repository", {"repo": "site"}, "ask"),
        ("mcp__search__delete-index", {"index": "products"}, "ask"),
        ("mcp__cloudflare__r2_bucket_delete", {"bucket": "assets"}, "ask"),
        ("mcp__mongodb__delete-many", {"collection": "users", "filter": {}}, "ask"),
        ("mcp__mongodb__delete-many", {"collection": "users", "filter": {"id": 1}}, "pass"),
        ("mcp__search__delete-index", {"index": "products", "dry_run": True}, "pass"),
        ("mcp__search__delete_document", {"index": "products"}, "pass"),
        ("mcp__github__list_repositories", {}, "pass"),
    ],
)
def test_mcp_tools(shared_guard, tool, tool_input, decision):
    guard = shared_guard.only("destructive-infra", "ask")
    assert guard.tool(tool, **tool_input).decision == decision


def test_package_scripts_are_followed(guard):
    write = guard.only("destructive-infra", "ask").sandbox.write
    write("package.json", {"scripts": SCRIPTS})
    write("packages/db/package.json", {"name": "@shop/db", "scripts": {"wipe": "dbmate drop"}})
    write("broken/package.json", "{")
    assert [(command, guard.verdict(command)) for command, _ in THROUGH_SCRIPTS] == THROUGH_SCRIPTS
    assert "`package.json: prisma migrate reset`" in guard.bash("yarn fresh").reason
    write("package.json", {"scripts": {"reset": "true"}})
    assert guard.verdict("npm run reset") == "pass"


def test_the_table_can_be_extended_and_excepted(guard):
    options = """commands = ["acmectl tenant delete|purge --force !--keep", ""]
    allowed = ["docker compose down", "kubectl delete ns test-*"]"""
    guard.only("destructive-infra", "ask", options)
    expected = {
        "acmectl -v tenant purge t1 --force": "ask",
        "acmectl tenant purge t1": "pass",
        "acmectl tenant purge t1 --force --keep": "pass",
        "docker compose down -v": "pass",
        "kubectl delete ns test-7": "pass",
        "kubectl delete ns shop": "ask",
    }
    assert {command: guard.verdict(command) for command in expected} == expected


def test_it_asks_by_default_and_each_way_forward_passes(guard):
    assert guard.verdict("terraform destroy") == "ask"
    kinds = [loss for loss in vars(losses).values() if isinstance(loss, losses.Loss)]
    ways = [way for loss in kinds for way in re.findall("`(.*?)`", loss.instead)]
    assert [guard.verdict(way) for way in ways] == ["pass"] * 5
