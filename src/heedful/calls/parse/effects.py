"""The fixed vocabulary for what a call does. `programs.toml` says which commands and tools do which."""

from enum import StrEnum


class Effect(StrEnum):
    STAGE_ALL = "stage_all"
    COMMIT = "commit"
    AMEND = "amend"
    REBASE = "rebase"
    REWRITE_HISTORY = "rewrite_history"
    SKIP_HOOKS = "skip_hooks"
    DISCARD_WORK = "discard_work"
    STASH = "stash"
    CREATE_BRANCH = "create_branch"
    SWITCH_BRANCH = "switch_branch"
    DELETE_BRANCH = "delete_branch"
    MERGE_LOCALLY = "merge_locally"
    PUSH = "push"
    FORCE_PUSH = "force_push"
    TAG = "tag"
    CONFIGURE_GIT = "configure_git"

    OPEN_PULL_REQUEST = "open_pull_request"
    APPROVE_PULL_REQUEST = "approve_pull_request"
    CLOSE_PULL_REQUEST = "close_pull_request"
    MERGE = "merge"
    """Of a pull request."""
    OPEN_ISSUE = "open_issue"
    CLOSE_ISSUE = "close_issue"
    COMMENT = "comment"
    RELEASE = "release"
    DELETE_REPOSITORY = "delete_repository"
    CHANGE_FORGE = "change_forge"
    """Any change on GitHub or its like, but a push."""

    INSTALL_DEPENDENCIES = "install_dependencies"
    """Those that the project already names."""
    ADD_DEPENDENCY = "add_dependency"
    REMOVE_DEPENDENCY = "remove_dependency"
    UPDATE_DEPENDENCIES = "update_dependencies"
    UPDATE_ALL_DEPENDENCIES = "update_all_dependencies"
    INSTALL_GLOBAL = "install_global"
    BUMP_VERSION = "bump_version"
    PUBLISH = "publish"

    DEPLOY = "deploy"
    CHANGE_INFRASTRUCTURE = "change_infrastructure"
    DESTROY_INFRASTRUCTURE = "destroy_infrastructure"
    DELETE_VOLUMES = "delete_volumes"
    READ_SECRETS = "read_secrets"

    CREATE_MIGRATION = "create_migration"
    MIGRATE_DATABASE = "migrate_database"
    CHANGE_SCHEMA = "change_schema"
    CHANGE_DATA = "change_data"
    DELETE_DATA = "delete_data"
    RESET_DATABASE = "reset_database"

    BUILD = "build"
    RUN_TESTS = "run_tests"
    UPDATE_SNAPSHOTS = "update_snapshots"
    START_SERVER = "start_server"
    KILL_PROCESS = "kill_process"
    RUN_AS_ROOT = "run_as_root"
    RUN_DOWNLOADED_CODE = "run_downloaded_code"


_ON_A_FORGE = (
    *(Effect.OPEN_PULL_REQUEST, Effect.APPROVE_PULL_REQUEST, Effect.CLOSE_PULL_REQUEST, Effect.MERGE),
    *(Effect.OPEN_ISSUE, Effect.CLOSE_ISSUE, Effect.COMMENT, Effect.RELEASE, Effect.DELETE_REPOSITORY),
)
IMPLIED: dict[Effect, tuple[Effect, ...]] = {
    **dict.fromkeys(_ON_A_FORGE, (Effect.CHANGE_FORGE,)),
    Effect.AMEND: (Effect.COMMIT, Effect.REWRITE_HISTORY),
    Effect.REBASE: (Effect.REWRITE_HISTORY,),
    Effect.FORCE_PUSH: (Effect.PUSH, Effect.REWRITE_HISTORY),
    Effect.UPDATE_ALL_DEPENDENCIES: (Effect.UPDATE_DEPENDENCIES,),
    Effect.DESTROY_INFRASTRUCTURE: (Effect.CHANGE_INFRASTRUCTURE,),
    Effect.MIGRATE_DATABASE: (Effect.CHANGE_SCHEMA,),
    Effect.DELETE_DATA: (Effect.CHANGE_DATA,),
    Effect.RESET_DATABASE: (Effect.DELETE_DATA, Effect.CHANGE_DATA),
}
"""What else is true of a call with that effect."""


def with_implied(*effects: Effect) -> frozenset[str]:
    return frozenset(str(one) for effect in effects for one in (effect, *IMPLIED.get(effect, ())))
