# MinIO and an MLflow server for the end-to-end test, built on the product's image so that nothing is pulled.
ARG BASE=localhost/fairautoml:e2e
FROM ${BASE}
USER 0
COPY dev.txt /tmp/pins.txt
RUN pip install --constraint /tmp/pins.txt mlflow && rm /tmp/pins.txt
COPY minio /usr/local/bin/minio
USER 65532:65532
