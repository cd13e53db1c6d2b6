from ._analysis.analyse import MoveEstimate as MoveEstimate
from ._analysis.deck_check import DeckReport as DeckReport, check_deck as check_deck
from ._analysis.review import Review as Review, ReviewedMove as ReviewedMove, SeatSummary as SeatSummary
from ._contests.match import Lead as Lead, Score as Score, SideScore as SideScore
from ._contests.running import BotFault as BotFault, Interrupted as Interrupted, Stopped as Stopped
from ._contests.tournament import HeadToHead as HeadToHead, Rating as Rating
from ._evaluation.compare import RunGroup as RunGroup
from ._evaluation.results import DeckScore as DeckScore, TaskResult as TaskResult
from ._ray.cluster import connect as connect
from ._records.ranking import Ranking as Ranking
from ._records.records import (
    CutRecordWarning as CutRecordWarning,
    Forfeit as Forfeit,
    append_record as append_record,
    iter_records as iter_records,
)
from ._reports.exports import write_chart as write_chart, write_csv as write_csv
