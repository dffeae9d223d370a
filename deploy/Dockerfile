# From the repository's root:
#   docker build -f deploy/Dockerfile -t postwarden .
#   docker build -f deploy/Dockerfile -t postwarden-gpu --build-arg EXTRAS=gpu .
# torch's wheels bring CUDA with them, so both forms share one base.
FROM python:3.14-slim AS build
ARG EXTRAS=""
WORKDIR /src
COPY . .
RUN python -m venv /opt/postwarden \
    && /opt/postwarden/bin/pip install --no-cache-dir --only-binary :all: --constraint constraints.txt \
        ".${EXTRAS:+[$EXTRAS]}"
RUN /opt/postwarden/bin/postwarden precompile

FROM python:3.14-slim
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /tmp postwarden
COPY --from=build /opt/postwarden /opt/postwarden
ENV PATH=/opt/postwarden/bin:$PATH
# GKE mounts NVIDIA's driver here, and leaves it to the image to look.
ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64
# For kernels that only another kind of bundle needs. Only /tmp need be writable.
ENV NUMBA_CACHE_DIR=/tmp/kernels
ENV POSTWARDEN_METRICS_HOST=0.0.0.0
ENV POSTWARDEN_METRICS_PORT=9464
EXPOSE 9464
# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
ENTRYPOINT ["postwarden"]
CMD ["run"]
