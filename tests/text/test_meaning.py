import pytest

from whenabouts.text.meaning import meanings


def read(sentence):
    return meanings([sentence])[0]


@pytest.mark.parametrize("sentence", ["no dogs", "there are no dogs", "the dogs are gone"])
def test_an_absence_wants_nothing_and_names_what_must_not_be_seen(sentence):
    (clause,) = read(sentence)
    assert clause.text == "" and "dog" in clause.unwanted[0]


def test_a_thing_without_another():
    (clause,) = read("a beach without umbrellas")
    assert "beach" in clause.text and "umbrella" not in clause.text and "umbrella" in clause.unwanted[0]


@pytest.mark.parametrize(
    ("sentence", "change"), [("a van arrives", "arrives"), ("a van leaves", "leaves"), ("a van is parked", None)]
)
def test_coming_and_going(sentence, change):
    assert read(sentence)[0].change == change


@pytest.mark.parametrize(
    "sentence", ["a dog barks, then a cat runs", "a cat runs after the dog has barked", "after a dog barks, a cat runs"]
)
def test_steps_come_in_the_order_of_time(sentence):
    assert [step.text.split()[1] for step in read(sentence)[1:]] == ["dog", "cat"]


def test_an_action_is_told_from_its_things():
    assert read("a man is juggling")[0].is_bare_action
    assert not read("a man opens a box")[0].is_bare_action
    assert not read("a red box")[0].action


def test_only_an_action_beyond_moving_must_lead_its_subject_moving_about():
    sentences = "a white car drives by", "a woman is walking", "two cars crash", "a man is juggling"
    assert [each[0].is_bare_action for each in meanings(sentences)] == [False, False, True, True]


def test_an_action_keeps_its_particle():
    assert meanings(["a rocket takes off"])[0][0].action == "takes off"
