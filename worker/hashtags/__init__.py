"""The hashtag learner, and the Redis store through which it reaches the workers."""
