from ._parallel import CardGameParallelEnv as CardGameParallelEnv
from .aec import CardGameAECEnv as CardGameAECEnv
from .single import CardGameEnv as CardGameEnv
from .vector import CardGameVectorEnv as CardGameVectorEnv
