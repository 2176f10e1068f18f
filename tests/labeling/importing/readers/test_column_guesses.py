"""Tests for the fields that the preview proposes for a table's columns."""

import pytest

from tests.labeling.importing.readers.reading import Read

LONG = "This is the long reason why I have chosen it"
TEXTS = [["1", "Too late", LONG], ["2", "So good", f"{LONG} too"]]
TALK = [["7", "1", "A", "Hi there", "open"], ["7", "2", "B", "Hello you", "close"]]


@pytest.mark.parametrize(
    ("header", "rows", "fields"),
    [
        ("tweet_id,Tweet,user_description", TEXTS, "id text -"),
        ("ReviewID,reviewText,rationale", TEXTS, "id text -"),
        ("Lfd. Nr.,Freitext,Begründung", TEXTS, "id text -"),
        ("Nr.,Fundstelle,Kommentar", TEXTS, "id text -"),
        ("HITId,Input.text,Answer.text", TEXTS, "id text -"),
        ("user_id,comment,Coder 1", TEXTS, "- text -"),
        ("id,question,answer", TEXTS, "id text -"),
        ("id,Frage,Musterlösung", TEXTS, "id text -"),
        ("id,prompt,response", TEXTS, "id reference text"),
        ("id,translation,source", TEXTS, "id text reference"),
        ("id,gold_label,explanation", TEXTS, "id ground_truth explanation"),
        ("id,question,answer,explanation", [[*row, row[2]] for row in TEXTS], "id text - -"),
        ("Frage,Antwort", [["Wie war es?", row[1]] for row in TEXTS], "reference text"),
        ("text,item_label", [["a", "spam"], ["b", "spam"]], "text -"),
        ("Fall,Text", [["1", "a"], ["1", "b"]], "- text"),
        ("Gesprächs-ID,Nr,Sprecher:in,Äußerung,Code", TALK, "id message_id role text -"),
        ("ConversationID,TurnID,SpeakerRole,Message,label", TALK, "id message_id role text -"),
        ("Nr,Sprecher,Text", [row[1:4] for row in TALK], "message_id role text"),
    ],
)
def test_common_headers_are_guessed_and_answers_stay_hidden(header, rows, fields):
    read = Read("\n".join([header, *map(",".join, rows)]), guess=True)
    assert " ".join(read.fields.get(name, "-") for name in header.split(",")) == fields


def test_a_command_reads_a_cluster_only_if_it_is_mapped():
    content = "id,text,cluster\n1,a,p1"
    assert [(item.cluster, item.metadata) for item in Read(content).items] == [(None, {"cluster": "p1"})]
    assert [(item.cluster, item.metadata) for item in Read(content, "cluster=cluster").items] == [
        ("p1", None)
    ]
