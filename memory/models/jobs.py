from django.db import models


class JobState(models.Model):
    """How a job last went in one account. It is a report, not a fact."""

    WRITING_THE_SAMPLE = "Writing the sample"  # this state lasts from a sample's first commit to its last

    job = models.CharField(max_length=64)
    account_name = models.TextField()  # not a foreign key, because an account that has vanished is reported too
    cursor = models.JSONField(default=dict)
    ran_at = models.DateTimeField()
    is_failing = models.BooleanField()
    error = models.TextField(blank=True)  # the last one, which stays after it has cleared
    failed_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name = "scheduled job"
        constraints = [models.UniqueConstraint(fields=["job", "account_name"], name="one_state_a_job_and_account")]

    def __str__(self) -> str:
        return f"{self.job} in {self.account_name}"

    @staticmethod
    def half_written() -> "models.QuerySet[JobState]":
        """The states of the samples that are not whole."""
        return JobState.objects.filter(job=JobState.WRITING_THE_SAMPLE)
