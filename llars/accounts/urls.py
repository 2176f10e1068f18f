from django.contrib.auth import views
from django.urls import path, reverse_lazy

set_password = views.PasswordResetConfirmView.as_view(
    template_name="registration/set_password.html",
    post_reset_login=True,
    post_reset_login_backend="django.contrib.auth.backends.ModelBackend",
    success_url=reverse_lazy("home"),
)

urlpatterns = [
    path("accounts/login/", views.LoginView.as_view(), name="sign-in"),
    path("accounts/logout/", views.LogoutView.as_view(), name="sign-out"),
    path("accounts/set-password/<uidb64>/<token>/", set_password, name="set-password"),
]
