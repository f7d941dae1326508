import pytest

from tests.support import cases

COMMANDS = cases(
    deny=r"""
    psql --command='drop schema public cascade'
    psql -Atc "TRUNCATE users"
    psql -c "SELECT 1" -c 'DROP TABLE "users"'
    psql -c "/* tidy */ DROP/**/TABLE x"
    psql -c "ALTER TABLE users DROP COLUMN email"
    PGPASSWORD=x psql -h db <<< 'DROP TABLE t'
    psql <<'SQL'⏎\c shop⏎DROP TABLE t;⏎SQL
    psql <<'SQL'⏎-- it's old⏎DROP TABLE t;⏎SQL
    psql <<'SQL'⏎DO $$ BEGIN DROP TABLE t; END $$;⏎SQL
    SQL="DROP TABLE t"; psql -c "$SQL"
    for t in a b; do psql -c "TRUNCATE $t"; done
    psql -c "DROP TABLE $(cat name)"
    printf 'SELECT 1;\nDROP TABLE t;\n' | mysql shop
    echo 'DROP TABLE t;' > x.sql && psql -f x.sql
    echo 'DROP TABLE t;' > x.sql && mysql shop < x.sql
    mysql -uroot -e 'SET FOREIGN_KEY_CHECKS=0; DROP TABLE `t`'
    mysql -e "SELECT 'it\\'s'; DROP DATABASE shop"
    sqlite3 -cmd '.timeout 5' app.db 'SELECT 1' 'DROP TABLE t'
    sqlite3 app.db <<EOF⏎.bail on⏎DROP TABLE t;⏎EOF
    duckdb a.db -c 'DROP TABLE t'
    docker exec -i db psql -U app -c 'DROP DATABASE shop'
    docker compose -f dev.yml exec -T db mysql -e 'TRUNCATE t'
    kubectl exec pg-0 -n db -- psql -c 'DROP TABLE t'
    ssh db "psql -c 'DROP TABLE t'"
    su - postgres -c 'dropdb shop'
    mysqladmin -f drop shop
    python manage.py dbshell <<< 'DROP TABLE t;'
    """,
    pass_=r"""
    psql -c "SELECT 'a; DROP TABLE t'"
    psql -c "SELECT 1 -- ; DROP TABLE t"
    psql -c 'SELECT "x; drop table t" FROM drops'
    psql -c "INSERT INTO log VALUES ('it''s; truncate t')"
    psql -c "ALTER TABLE t ALTER COLUMN c DROP NOT NULL"
    psql -c "ALTER TABLE t DROP CONSTRAINT c"
    psql -c "CREATE TEMP TABLE t (id int) ON COMMIT DROP"
    psql -c "GRANT TRUNCATE ON t TO app"
    psql -c '\h DROP TABLE'
    psql <<'SQL'⏎CREATE FUNCTION f() RETURNS void AS $$ BEGIN TRUNCATE t; END $$;⏎SQL
    mysql -e "SELECT CASE WHEN a THEN TRUNCATE (b, 2) END, TRUNCATE(c, 1) FROM t"
    sqlite3 app.db 'PRAGMA wal_checkpoint(TRUNCATE)'
    sqlite3 :memory: 'CREATE TABLE t (a); DROP TABLE t'
    psql -c '\dt' | grep 'DROP TABLE'
    echo 'DROP TABLE t;' > migrations/down.sql; psql -c 'SELECT 1'
    pg_dump --clean shop | grep -c 'DROP TABLE'
    psql -f schema.sql
    dropdb --help
    """,
)


@pytest.mark.parametrize(("command", "verdict"), COMMANDS)
def test_commands(shared_guard, command, verdict):
    assert shared_guard.verdict(command) == verdict


@pytest.mark.parametrize(
    ("tool", "tool_input", "decision"),
    [
        ("mcp__postgres__query", {"sql": "DROP TABLE users"}, "deny"),
        ("mcp__supabase__execute_sql", {"query": "truncate orders"}, "deny"),
        ("mcp__any__batch", {"statements": ["SELECT 1", "DROP SCHEMA s"]}, "deny"),
        ("mcp__mongodb__drop-collection", {"collection": "users"}, "deny"),
        ("mcp__postgres__query", {"sql": "SELECT 'DROP TABLE users'"}, "pass"),
        ("mcp__supabase__search_docs", {"query": "drop table syntax"}, "pass"),
        ("mcp__github__create_issue", {"body": "DROP TABLE users"}, "pass"),
    ],
)
def test_mcp_tools(shared_guard, tool, tool_input, decision):
    assert shared_guard.tool(tool, **tool_input).decision == decision
