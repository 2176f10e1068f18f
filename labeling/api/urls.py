from django.urls import path

from labeling.api import codebook, examples, imports, items, label_changes, phases, rating, spans, studies

urlpatterns = [
    path("scenarios/import", studies.StudyImport.as_view()),
    path("scenarios/<int:scenario_id>/document", items.Document.as_view()),
    path("scenarios/<int:scenario_id>/duplicate", items.Duplicate.as_view()),
    path("scenarios/<int:scenario_id>/preview/<int:item_id>", rating.PreviewItem.as_view()),
    path("scenarios/<int:scenario_id>/items", items.ItemList.as_view()),
    path("scenarios/<int:scenario_id>/items/<int:item_id>", items.ItemDetail.as_view()),
    path("scenarios/<int:scenario_id>/votes", imports.Votes.as_view()),
    path("scenarios/<int:scenario_id>/codebook", codebook.CodebookFile.as_view()),
    path("scenarios/<int:scenario_id>/phases", phases.PhaseList.as_view()),
    path("scenarios/<int:scenario_id>/phases/<int:phase_id>", phases.PhaseDetail.as_view()),
    path("scenarios/<int:scenario_id>/phases/<int:phase_id>/items", phases.PhaseItems.as_view()),
    path("scenarios/<int:scenario_id>/phases/draw", phases.PhaseDraw.as_view()),
    path("scenarios/<int:scenario_id>/codebook/merge", label_changes.Merge.as_view()),
    path("scenarios/<int:scenario_id>/codebook/unmerge", label_changes.Unmerge.as_view()),
    path("scenarios/<int:scenario_id>/codebook/retire", label_changes.Retire.as_view()),
    path("scenarios/<int:scenario_id>/codebook/restore", label_changes.Restore.as_view()),
    path("scenarios/<int:scenario_id>/codebook/splits", label_changes.Splits.as_view()),
    path("scenarios/<int:scenario_id>/codebook/splits/withdraw", label_changes.WithdrawSplit.as_view()),
    path("scenarios/<int:scenario_id>/queue", rating.QueueList.as_view()),
    path("scenarios/<int:scenario_id>/queue/<int:item_id>", rating.QueueItem.as_view()),
    path("scenarios/<int:scenario_id>/queue/<int:item_id>/ahead", rating.QueueAhead.as_view()),
    path("scenarios/<int:scenario_id>/queue/<int:item_id>/version", rating.QueueItemVersion.as_view()),
    path("scenarios/<int:scenario_id>/units/<int:unit_id>/vote", rating.UnitVote.as_view()),
    path("scenarios/<int:scenario_id>/units/<int:unit_id>/split", spans.Split.as_view()),
    path("scenarios/<int:scenario_id>/units/<int:unit_id>/example", examples.UnitExample.as_view()),
    path("scenarios/<int:scenario_id>/units/merge", spans.Merge.as_view()),
    path("preferences", rating.Preferences.as_view(), name="api-preferences"),
]
