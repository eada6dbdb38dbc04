FROM amazon/aws-lambda-python:3.12

COPY infra/install.sh infra/requirements.txt /src/infra/
RUN sh /src/infra/install.sh packages "$LAMBDA_TASK_ROOT"

COPY models /src/models
COPY handlers /src/handlers
COPY lvpipe /src/lvpipe
RUN sh /src/infra/install.sh code "$LAMBDA_TASK_ROOT"
