"""Alarms, presence and the lead-up: the parts that turn single frames into news."""

from depthwatch.pipeline.counting.presence import Presence
from depthwatch.pipeline.frames import Detection
from depthwatch.pipeline.lead_up import LeadUp


def at(x, score=0.99):
    return Detection(x, 0.0, 0.3, score)


def test_presence_ignores_a_flicker_but_not_blindness():
    presence, counts = Presence(), [2] * 5 + [3] + [2] * 5 + [4] * 8 + [None, 4]
    assert [presence.count for i, count in enumerate(counts) if presence.update(i / 10, count)] == [2, 4, None, 4]


def test_a_doubtful_head_is_believed_for_a_while_where_someone_stood():
    lead_up, instants = LeadUp(), [(0, [at(2)]), (1, [at(2.3, 0.5), at(4, 0.5)]), (4, [at(2, 0.5)]), (6, [at(2, 0.5)])]
    assert [[found.x for found in lead_up.upright(*instant, 0.8)] for instant in instants] == [[2], [2.3], [2], []]


def test_a_doubtful_shape_is_not_believed_where_someone_has_just_walked_on():
    lead_up = LeadUp()
    lead_up.upright(0, [at(2)], 0.8)
    assert lead_up.upright(0.1, [at(2.1), at(1.6, 0.5)], 0.8) == [at(2.1)]


def believed(*instants):
    lead_up = LeadUp()
    return [len(lead_up.fallen(t, upright, low, 0.8)) for t, upright, low in instants]


def test_a_doubtful_body_is_believed_where_someone_went_down():
    assert believed((0, [at(2)], []), (1, [], []), *((t, [], [at(2.8, 0.75)]) for t in (2, 6, 10))) == [0, 0, 1, 1, 1]


def test_a_doubtful_shape_is_not_believed_elsewhere_or_later():
    assert believed((0, [at(2)], []), (1, [], [at(4, 0.75)]), (9, [], [at(2, 0.75)])) == [0, 0, 0]


def test_a_poor_sighting_is_believed_only_after_a_sure_one():
    poor = [at(2, 0.5)]
    assert believed((0, [at(2)], []), (1, [], poor), (2, [], [at(2)]), (3, [], poor), (8, [], poor)) == [0, 0, 1, 1, 0]


def test_a_bag_that_someone_put_down_is_not_a_body():
    bag = [at(2.5, 0.75)]
    assert believed((0, [at(2)], []), (1, [], bag), (2, [at(2)], bag), (3, [at(1.4)], bag))[2:] == [0, 0]
