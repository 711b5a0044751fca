from django.db import models

from memory.models.accounts import Account


class Vector(models.Model):
    """What an embedding model made of a text. It is no fact, and is made again if it is lost."""

    account = models.ForeignKey(Account, models.CASCADE, related_name="+", db_index=False)
    model = models.TextField(help_text="Its name, with digests of its files and of how a text is prepared for it.")
    digest = models.CharField(max_length=32, help_text="Of the text.")
    values = models.BinaryField(help_text="One signed byte for each dimension.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["account", "model", "digest"], name="one_vector_a_text")]
        indexes = [models.Index(fields=["account", "model", "id"], name="vectors_in_order")]

    def __str__(self) -> str:
        return f"{self.digest} by {self.model}"
