import pytest

from tests.pixprep.support import optional


@pytest.fixture(autouse=True, scope="module")
def one_torch_thread():
    """On images this small, waking its threads takes most of the time."""
    torch = optional("torch")
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)
