from django.urls import path

from governance.automation.views import automations, events, sequences, suppression, todos, usage

ROOT = "w/<slug:slug>/automation/"
AUTOMATION = f"{ROOT}automations/<uuid:automation_id>/"
SEQUENCE = f"{ROOT}sequences/<int:sequence_id>/"

app_name = "automation"
urlpatterns = [
    path("triggers/<uuid:automation_id>", events.receive),
    path(ROOT, automations.index, name="index"),
    path(f"{ROOT}automations/new-schedule/", automations.new, {"kind": "schedule"}),
    path(f"{ROOT}automations/new-trigger/", automations.new, {"kind": "trigger"}),
    path(AUTOMATION, automations.detail),
    path(f"{AUTOMATION}edit/", automations.edit),
    path(f"{AUTOMATION}run/", automations.run_now),
    path(f"{AUTOMATION}pause/", automations.set_paused, {"paused": True}),
    path(f"{AUTOMATION}resume/", automations.set_paused, {"paused": False}),
    path(f"{AUTOMATION}secret/", automations.new_secret),
    path(f"{AUTOMATION}remove/", automations.remove),
    path(f"{ROOT}sequences/", sequences.index, name="sequences"),
    path(f"{ROOT}sequences/new/", sequences.new),
    path(SEQUENCE, sequences.detail),
    path(f"{SEQUENCE}pause/", sequences.set_paused, {"paused": True}),
    path(f"{SEQUENCE}resume/", sequences.set_paused, {"paused": False}),
    path(f"{SEQUENCE}remove/", sequences.remove),
    path(f"{SEQUENCE}steps/new/", sequences.new_step),
    path(f"{SEQUENCE}steps/<int:step_id>/", sequences.edit_step),
    path(f"{SEQUENCE}steps/<int:step_id>/remove/", sequences.remove_step),
    path(f"{SEQUENCE}enrol/", sequences.enrol),
    path(f"{SEQUENCE}contacts/resume/", sequences.resume_contacts),
    path(f"{SEQUENCE}contacts/<int:enrolment_id>/", sequences.change_contact),
    path(f"{ROOT}tasks/", todos.index, name="tasks"),
    path(f"{ROOT}tasks/<int:task_id>/close/", todos.close),
    path(f"{ROOT}suppression/", suppression.index, name="suppression"),
    path(f"{ROOT}suppression/import/", suppression.import_file),
    path(f"{ROOT}suppression/<int:suppression_id>/lift/", suppression.lift),
    path(f"{ROOT}usage/", usage.index),
]
