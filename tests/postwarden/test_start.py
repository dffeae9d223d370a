import subprocess
import sys

SCRIPT = """
import sys
from models.classifier import Classifier
Classifier(device="cpu").classify(["#warm up", "Gracias por la ayuda, mis queridos amigos", "so it goes. " * 60])
print(sorted({"scipy.linalg", "torch", "requests", "numba.np.arraymath"} & sys.modules.keys()))
"""


def test_a_start_after_the_first_loads_no_heavy_module():
    """A kernel that calls an array's `sum`, say, makes numba import its array library, and that imports scipy."""
    runs = [subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True) for _ in range(2)]
    assert runs[1].stdout == b"[]\n", runs[1].stderr.decode()
