"""Undoes what git does to the environment of a hook. The plugin uses this too, where pixtrack is not installed."""

import os

# `git rev-parse --local-env-vars`, but for those that carry settings, which git itself passes on to other repositories.
_BOUND_TO_A_REPOSITORY = (
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_INTERNAL_SUPER_PREFIX",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
)


def leave_hook() -> None:
    """With these set, git in a build's checkout would act on the user's index and HEAD.

    They go from the whole process, because asv, builds and benchmarks run git too.
    """
    for name in _BOUND_TO_A_REPOSITORY:
        os.environ.pop(name, None)
