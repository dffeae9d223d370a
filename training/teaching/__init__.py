"""Fine-tune a Hugging Face encoder as the teacher, and write its soft labels."""
