from ._jobs.exploit import ExploitResult as ExploitResult
from ._learning.advantages import seat_advantages as seat_advantages
from ._learning.vec_env import SB3VecEnv as SB3VecEnv
from ._run.loop import Report as Report
