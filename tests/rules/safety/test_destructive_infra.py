import re

import pytest

from seawall.api import infrastructure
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
}
THROUGH_SCRIPTS = cases(
    ask="""
        npm run reset
        yarn fresh
        bun run batch
        pnpm run deploy
        npm run down -- -v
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
        npm run loop
        npm run odd
        npm run wipe
        npm install reset
        cd broken && npm run reset
    """,
)


@pytest.mark.parametrize(("command", "verdict"), COMMANDS)
def test_commands(shared_guard, command, verdict):
    assert shared_guard.only("destructive-infra", "ask").verdict(command) == verdict


def test_package_scripts_are_followed(guard):
    write = guard.only("destructive-infra", "ask").sandbox.write
    write("package.json", {"scripts": SCRIPTS})
    write("packages/db/package.json", {"name": "@shop/db", "scripts": {"wipe": "dbmate drop"}})
    write("broken/package.json", "{")
    assert [(command, guard.verdict(command)) for command, _ in THROUGH_SCRIPTS] == THROUGH_SCRIPTS
    assert "`prisma migrate reset`, in a script of package.json" in guard.bash("yarn fresh").reason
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
    ways = [way for loss in infrastructure._LOSSES for way in re.findall("`(.*?)`", loss.instead)]
    assert [guard.verdict(way) for way in ways] == ["pass"] * 5
