"""Tell other languages from English and Hindi, without letting foreign padding hide abuse."""
