# From the project's root: docker build --file deploy/Dockerfile --tag kiln .
ARG BASE_IMAGE=debian:12-slim
# Any image with /bin/micromamba, which fetches the denoiser.
ARG MICROMAMBA_IMAGE=mambaorg/micromamba:2

FROM ${MICROMAMBA_IMAGE} AS micromamba

# With --target s3, this gives an S3 server for Compose's profile of that name.
FROM ${BASE_IMAGE} AS s3
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates && rm -rf /var/lib/apt/lists/*
COPY scripts/install-from-conda scripts/install-s3-server /opt/scripts/
RUN --mount=from=micromamba,source=/bin/micromamba,target=/usr/local/bin/micromamba \
    MAMBA_ROOT_PREFIX=/tmp/mamba /opt/scripts/install-s3-server && rm -rf /tmp/mamba \
    && install -d -o 10001 -g 10001 /var/lib/s3
COPY deploy/s3/kiln-s3-server /usr/local/bin/
ENV PATH=$PATH:/opt/build/s3/bin
USER 10001:10001
EXPOSE 7422
ENTRYPOINT ["kiln-s3-server", "0.0.0.0:7422", "/var/lib/s3"]

FROM ${BASE_IMAGE} AS build
ENV LANG=C.UTF-8
WORKDIR /kiln
COPY scripts/install-packages scripts/packages.txt scripts/
RUN scripts/install-packages build node package && apt-get install --yes --no-install-recommends ca-certificates
COPY --from=micromamba /bin/micromamba /usr/local/bin/
COPY scripts/install-denoiser scripts/install-from-conda scripts/
RUN scripts/install-denoiser
COPY . .
# CI=true makes warnings errors.
ARG CI
ARG CMAKE_BUILD_PARALLEL_LEVEL
RUN --mount=type=cache,target=/root/.cache/ccache scripts/package

# With --target package --output FOLDER, this gives the Debian package alone.
FROM scratch AS package
COPY --from=build /kiln/build/package/*.deb /

FROM ${BASE_IMAGE}
# Only a client or a gateway needs ffmpeg, and only to write video.
ARG EXTRA_PACKAGES=ffmpeg
# The state folder is open to every user id, so that a client can run as the owner of its files. What Kiln makes in
# it is private.
RUN --mount=from=package,target=/mnt \
    useradd --uid 10001 --user-group --home-dir /var/lib/kiln --shell /usr/sbin/nologin kiln \
    && apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends /mnt/*.deb curl ${EXTRA_PACKAGES} \
    && apt-get clean && rm -rf /var/lib/apt/lists/* \
    && install -d -m 1777 /var/lib/kiln \
    && install -d -o kiln -g kiln /etc/kiln
COPY deploy/container/ /usr/local/bin/
ENV KILN_HOME=/var/lib/kiln
USER 10001:10001
WORKDIR /var/lib/kiln
EXPOSE 7420 7421 7443
ENTRYPOINT ["kiln"]
CMD ["--help"]
