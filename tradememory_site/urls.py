from django.contrib.auth.views import LogoutView
from django.urls import include, path
from django.views.generic import RedirectView

from memory.admin import site
from tradememory_site import errors, second_factor, signin
from tradememory_site.metrics.view import Metrics

urlpatterns = [
    path("signin/", signin.SignIn.as_view(), name="signin"),
    path("signin/<str:secret>/", signin.by_link, name="signin-link"),
    path("signout/", LogoutView.as_view(), name="signout"),
    path("password/", signin.SetPassword.as_view(), name="password"),
    path("second-factor/", second_factor.set_up, name="second-factor"),
    path("second-factor/code/", second_factor.ask_for_code, name="second-factor-code"),
    path("second-factor/recovery-codes/", second_factor.recovery_codes, name="recovery-codes"),
    path("admin/password_change/", RedirectView.as_view(pattern_name="password")),
    path("admin/", site.urls),
    path("metrics", Metrics.as_view(), name="metrics"),
    path("", include("memory.api.urls")),
    path("", include("memory.pages.urls")),
]

handler400 = errors.bad_request
handler403 = errors.forbidden
handler404 = errors.not_found
handler500 = errors.server_error
