from django.urls import include, path

from scoring.views import coverage, evidence, judge, results, revision, sample, sentences

study_patterns = [
    path("judge/", judge.judge, name="judge"),
    path("judge/split/", judge.split, name="judge-split"),
    path("judge/<int:pk>/", judge.detail, name="judge-detail"),
    path("judge/<int:pk>/calibrate/", judge.calibrate_judge, name="judge-calibrate"),
    path("judge/<int:pk>/hide/", judge.hide, name="judge-hide"),
    path("judge/<int:pk>/delete/", judge.delete, name="judge-delete"),
    path("judge/<int:pk>/revise/", revision.revise, name="judge-revise"),
    path("revisions/<int:pk>/compare/", revision.compare, name="revision-compare"),
    path("coverage/", coverage.coverage, name="coverage"),
    path("coverage/<int:pk>/", coverage.key_events, name="coverage-events"),
    path("assign/sample/", sample.random_sample, name="study-sample"),
    path("two-judges/", evidence.two_judges, name="results-judges"),
    path("results/", results.results, name="results"),
    path("results/<slug:page>/", results.results, name="results-page"),
    path("results/<slug:page>/<slug:name>.<slug:kind>", results.download, name="results-download"),
    path("annotations/", evidence.annotation_list, name="results-annotations"),
    path("annotations/<int:pk>/place/", evidence.place_annotation, name="annotation-place"),
    path("disagreements/", evidence.disagreement_list, name="results-disagreements"),
    path("verdicts/", evidence.verdict_list, name="results-verdicts"),
    path("headline/", results.headline, name="results-headline"),
    path("choices/", evidence.choice_list, name="results-choices"),
    path("split-again/", sentences.split_again, name="split-again"),
    path("summaries/", evidence.summary_list, name="results-summaries"),
    path("summaries/<int:pk>/", evidence.marked_summary, name="results-summary"),
]

urlpatterns = [
    path("judge/", judge.choose_study, name="judge-study"),
    path("studies/<slug:slug>/", include(study_patterns)),
]
