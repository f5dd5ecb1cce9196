"""Pictures of a folder, to compare before and after a command."""


def files_in(root):
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in root.rglob("*") if path.is_file()}


def users_state(root):
    """Every file in a repository, with HEAD, refs, index and configuration. Git's objects are only ever added to."""
    return {name: data for name, data in files_in(root).items() if "objects" not in name.split("/")}
