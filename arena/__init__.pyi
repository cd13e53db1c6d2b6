from ._analysis import MoveEstimate as MoveEstimate
from ._review import Review as Review, ReviewedMove as ReviewedMove, SeatSummary as SeatSummary
from .cluster import connect as connect
from .deck_check import DeckReport as DeckReport, check_deck as check_deck
from .exports import write_chart as write_chart, write_csv as write_csv
from .match import Lead as Lead, Score as Score, SideScore as SideScore
from .ranking import Ranking as Ranking
from .records import CutRecordWarning as CutRecordWarning, append_record as append_record, iter_records as iter_records
from .running import BotFault as BotFault, Interrupted as Interrupted, Stopped as Stopped
from .tournament import HeadToHead as HeadToHead, Rating as Rating
