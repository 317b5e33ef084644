from django.urls import include, path

from governance.console.catalogue import browsing, editing, importing, trying

app_name = "register"

pages = [
    path("", browsing.index, name="index"),
    path("seen/", browsing.seen, name="seen"),
    path("matrix/", browsing.matrix, name="matrix"),
    path("diagram/", browsing.diagram, name="diagram"),
    path("numbers/", browsing.numbers, name="numbers"),
    path("export/", browsing.export, name="export"),
    path("module/", browsing.module, name="module"),
    path("try/", trying.try_it, name="try"),
    path("import/", importing.catalogue, name="import"),
    path("acts/new/", editing.new, name="new"),
    path("acts/<str:name>/", editing.act, name="act"),
]
urlpatterns = [path("w/<slug:slug>/register/", include(pages))]
