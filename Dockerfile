# UNTESTED: no Docker daemon has built this file. scripts/fresh-roots runs the same two steps in plain Debian 12 roots.

FROM debian:12-slim AS build
WORKDIR /src
COPY . .
RUN deb=$(scripts/package) && mv "$deb" /rowtap.deb

FROM debian:12-slim
# The user has a fixed id, so that mounted files can be given to it.
RUN --mount=from=build,source=/rowtap.deb,target=/tmp/rowtap.deb \
    groupadd --gid 8780 rowtap \
    && useradd --uid 8780 --gid 8780 --home-dir /var/lib/rowtap --no-create-home --shell /usr/sbin/nologin rowtap \
    && apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends /tmp/rowtap.deb \
    && rm -rf /var/lib/apt/lists/*
USER 8780:8780
VOLUME /var/lib/rowtap
# The admin address, and Canal's clients.
EXPOSE 8780 11111
ENTRYPOINT ["rowtap"]
CMD ["run"]
