from django.contrib.auth.views import LogoutView
from django.urls import include, path
from django.views.generic import RedirectView

from memory.admin import site
from tradememory_site import errors, signin

urlpatterns = [
    path("signin/", signin.SignIn.as_view(), name="signin"),
    path("signin/<str:secret>/", signin.by_link, name="signin-link"),
    path("signout/", LogoutView.as_view(), name="signout"),
    path("password/", signin.SetPassword.as_view(), name="password"),
    path("admin/password_change/", RedirectView.as_view(pattern_name="password")),
    path("admin/", site.urls),
    path("", include("memory.api.urls")),
    path("", include("memory.pages.urls")),
]

handler400 = errors.bad_request
handler403 = errors.forbidden
handler404 = errors.not_found
handler500 = errors.server_error
