# docker build --build-arg SPEC=https://example.com/openapi.json -t opdex .
FROM python:3.13-slim AS build
COPY . /source
RUN python -m venv /opt/opdex && /opt/opdex/bin/pip install --no-cache-dir "/source[grpc,redis]"

FROM python:3.13-slim
COPY --from=build /opt/opdex /opt/opdex
RUN useradd --uid 10001 --create-home opdex && install -d -o opdex /var/cache/opdex /var/lib/opdex
USER 10001
ARG SPEC
ENV PATH=/opt/opdex/bin:$PATH \
    OPDEX_CACHE_DIR=/var/cache/opdex \
    OPDEX_DATA_DIR=/var/lib/opdex \
    OPDEX_SPEC=$SPEC
# Puts the model, the catalog and the vectors into the image, so that a start builds nothing.
RUN opdex index
EXPOSE 3000
HEALTHCHECK CMD ["python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:3000/readyz')"]
ENTRYPOINT ["opdex"]
CMD ["--transport", "http", "--host", "0.0.0.0", "--log-format", "json"]
