"""Workers who come by a study's entry link: consent, codes and pay."""
