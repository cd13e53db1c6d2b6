from ._advantages import seat_advantages as seat_advantages
from ._exploit import ExploitResult as ExploitResult
from .loop import Report as Report
from .vec_env import SB3VecEnv as SB3VecEnv
