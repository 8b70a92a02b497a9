FROM python:3.13 AS build
# This image has the compiler for the kernel, which the slim one lacks.
COPY pyproject.toml hatch_build.py constraints.txt README.md LICENSE /source/
COPY src /source/src
RUN python -m venv /opt/rorqual \
    && /opt/rorqual/bin/pip install --no-cache-dir --only-binary :all: --constraint /source/constraints.txt '/source[cluster]'

FROM python:3.13-slim
COPY --from=build /opt/rorqual /opt/rorqual
RUN useradd --uid 10001 --create-home rorqual && install -d -o rorqual /data
ENV PATH=/opt/rorqual/bin:$PATH
USER 10001
WORKDIR /data
ENTRYPOINT ["rorqual"]
CMD ["--help"]
