from django.urls import include, path

from scoring.views import evidence, judge, results

study_patterns = [
    path("judge/", judge.judge, name="judge"),
    path("results/", results.results, name="results"),
    path("results/<slug:page>/", results.results, name="results-page"),
    path("results/<slug:page>/<slug:name>.<slug:kind>", results.download, name="results-download"),
    path("annotations/", evidence.annotation_list, name="results-annotations"),
    path("annotations/<int:pk>/place/", evidence.place_annotation, name="annotation-place"),
    path("disagreements/", evidence.disagreement_list, name="results-disagreements"),
    path("choices/", evidence.choice_list, name="results-choices"),
    path("summaries/", evidence.summary_list, name="results-summaries"),
    path("summaries/<int:pk>/", evidence.marked_summary, name="results-summary"),
]

urlpatterns = [path("studies/<slug:slug>/", include(study_patterns))]
