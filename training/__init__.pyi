from ._jobs.exploit import ExploitResult as ExploitResult
from ._learning.advantages import seat_advantages as seat_advantages
from ._learning.algorithm import Algorithm as Algorithm
from ._learning.decisions import Decisions as Decisions
from ._learning.vec_env import SB3VecEnv as SB3VecEnv
from ._run.loop import Report as Report
