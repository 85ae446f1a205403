# Any Debian image will do whose python3 is 3.14, the version that constraints.txt is for, and has venv.
ARG BASE_IMAGE=python:3.14-slim-trixie

FROM ${BASE_IMAGE} AS build
# Extras of pyproject.toml, such as "dask".
ARG EXTRAS=""
RUN python3 -m venv /opt/scorewire
WORKDIR /src
# The dependencies come first, so that a change to the source does not fetch them again.
COPY constraints.txt pyproject.toml ./
RUN python3 -c "import sys, tomllib; project = tomllib.load(open('pyproject.toml', 'rb'))['project']; \
extras = [project['optional-dependencies'][name] for name in sys.argv[1].split(',') if name]; \
print(*sum(extras, project['dependencies']), sep='\n')" "$EXTRAS" > requirements.txt \
    && /opt/scorewire/bin/pip install --no-cache-dir --only-binary :all: -c constraints.txt -r requirements.txt
COPY README.md ./
COPY client client
COPY server server
RUN /opt/scorewire/bin/pip install --no-cache-dir --no-deps . \
    && /opt/scorewire/bin/pip uninstall --yes pip setuptools

FROM ${BASE_IMAGE}
# For Chinese names in plots. This font embeds in a PDF as clean TrueType, which Noto CJK does not.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends fonts-wqy-microhei \
    && rm -rf /var/lib/apt/lists/*
RUN groupadd --gid 10001 scorewire \
    && useradd --uid 10001 --gid 10001 --no-log-init --home-dir /nonexistent --shell /usr/sbin/nologin scorewire \
    && install -d -o scorewire -g scorewire -m 700 /data \
    && install -d -o scorewire -g scorewire /var/cache/scorewire
COPY --from=build /opt/scorewire /opt/scorewire
ENV PATH=/opt/scorewire/bin:$PATH \
    NUMBA_CACHE_DIR=/var/cache/scorewire/kernels \
    MPLCONFIGDIR=/var/cache/scorewire/matplotlib \
    SCOREWIRE_HEALTH=127.0.0.1:50052
# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
# Also Python's last choice for temporary files, which lets matplotlib start on a read-only root without /tmp.
WORKDIR /data

# Fills the caches of fonts and kernels. The kernels are for this CPU: on another, a server compiles at start.
RUN python -c "import matplotlib.font_manager; \
from scorewire_server.service.resources import Config; \
from scorewire_server.service.service import Service; \
from scorewire_server.serving.warm import warm; \
warm(Service(Config()))"

VOLUME /data
EXPOSE 50051 8443
STOPSIGNAL SIGTERM
# The start period leaves time to compile.
HEALTHCHECK --interval=30s --timeout=10s --start-period=120s \
    CMD ["python", "-m", "scorewire_server.serving.probe"]
ENTRYPOINT ["scorewire"]
# Refuses to start without a certificate and a token: `init --data-dir /data --host NAME` makes both.
CMD ["serve", "--listen", "0.0.0.0:50051", "--data-dir", "/data"]
