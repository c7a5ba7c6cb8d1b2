"""The fields of the findings are public JSON keys and Python attributes, so none may be renamed."""

from dataclasses import fields

import pytest

from regxl.analysis.by_lag import LagScores
from regxl.analysis.changes import ScoreChange, SettingChange, SincePrevious
from regxl.analysis.conflict import Conflict
from regxl.analysis.data_checks import CheckFinding
from regxl.analysis.decision import Decision
from regxl.analysis.diagnostics import Bias, ConstantWin, Tail, WeightEffect
from regxl.analysis.drivers import GapSource
from regxl.analysis.experience import Experience
from regxl.analysis.groups import Pooling
from regxl.analysis.latest_period import LatestPeriod
from regxl.analysis.leads import DependenceColumns, Lead
from regxl.analysis.mismatches import AmountsAgainstRates, ScaleMismatch
from regxl.analysis.murphy import MurphyDominance
from regxl.analysis.over_time import ScoreTrend
from regxl.analysis.quantiles import Interval, QuantileScores
from regxl.analysis.remedies import Blend
from regxl.analysis.segments import Segment
from regxl.analysis.top_errors import TopError
from regxl.analysis.totals import Totals
from regxl.analysis.tradeoffs import MetricTradeoff, Recommendation
from regxl.analysis.value_added import ForecastStep, ValueAdded
from regxl.core.decomposition import Decomposition
from regxl.core.dislocation import DislocationBand
from regxl.core.experience import ModelExperience
from regxl.core.significance import FixedEffect, PairedTest
from regxl.dataset.notes import CellNote

PUBLISHED_FIELDS = {
    DependenceColumns: "clusters time",
    AmountsAgainstRates: "amounts actual_to_expected actual_to_expected_as_amounts",
    Bias: "model mean_error share_of_observed",
    Blend: "models metric score leader_score gain",
    CellNote: "address action reason",
    CheckFinding: "check severity message",
    Conflict: (
        "lenient_metric lenient_winner strict_metric strict_winner closer_cases rows keys squared_error_share flips "
        "crossovers"
    ),
    ConstantWin: "constant value metric score best_model_score",
    Decision: (
        "action current challenger metric current_score challenger_score gain gain_interval gain_share "
        "gain_share_interval verdict p_value cases_needed current_wins_on"
    ),
    Decomposition: (
        "metric score miscalibration discrimination uncertainty gain_metric most_gain needs_recalibrating fits_zeros"
    ),
    DislocationBand: (
        "lower upper case_count case_share weight_share actual_to_expected interval challenger_actual_to_expected"
    ),
    ModelExperience: "predicted ratio lower upper",
    Experience: "factor levels cases weight observed models",
    FixedEffect: "unit labels exceptions",
    PairedTest: (
        "rival verdict difference lower upper statistic p_value adjusted_p_value cases_needed short_of serial cycle "
        "repeats single_origin conditional_on"
    ),
    GapSource: "metric leader rival part cases weight_share gap_share",
    Interval: "level coverage mean_width",
    LagScores: "lag case_count accuracy wape bias",
    LatestPeriod: (
        "model metric period score case_count previous_period previous_score usual_lower usual_upper is_unusual "
        "is_better"
    ),
    Lead: "metric leader duels",
    MurphyDominance: "model dominates rival threshold",
    ScaleMismatch: "model remedy rmse rmse_after",
    ScoreTrend: "metric periods span observed predicted scores bias",
    Pooling: "metric groups pooled on_average wins ties skipped split_decisions",
    QuantileScores: "levels pinball at_or_below intervals crossed",
    Recommendation: "metric models gives_up",
    MetricTradeoff: "metric score best_score best",
    ScoreChange: "score previous_score",
    Segment: (
        "factor level finding model cases weight_share observed predicted mean_error actual_to_expected "
        "actual_to_expected_elsewhere error_ratio metric score leader leader_score p_value"
    ),
    SettingChange: "option value previous_value",
    SincePrevious: (
        "source case_count previous_case_count period previous_period changed_settings metric scores leaders "
        "previous_leaders new_models removed_models action_list entered left previous_shares"
    ),
    ForecastStep: "model previous metric score previous_score gain share bias",
    Tail: "model median largest row key",
    TopError: (
        "group description observed absolute_error share bias best_model best_absolute_error error_value "
        "is_bias_persistent period_count same_sign_count"
    ),
    Totals: (
        "exposure claim_count nonzero_count is_count observed predicted absolute_error observed_value error_value"
    ),
    ValueAdded: "model metric gain share",
    WeightEffect: "metric weighted unweighted",
}


@pytest.mark.parametrize("record_type", PUBLISHED_FIELDS)
def test_published_fields_keep_their_names(record_type):
    assert [field.name for field in fields(record_type)] == PUBLISHED_FIELDS[record_type].split()
