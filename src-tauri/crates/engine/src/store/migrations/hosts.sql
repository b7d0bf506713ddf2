-- What the person was asked about each host, and what they said.
CREATE TABLE hosts (
    project TEXT NOT NULL,
    -- Empty where it holds for the whole project.
    run TEXT NOT NULL,
    host TEXT NOT NULL,
    -- Null until they answer.
    allowed INTEGER,
    PRIMARY KEY (project, run, host)
);

-- Where set-up commands, checks and hooks connected.
CREATE TABLE connections (
    process TEXT PRIMARY KEY,
    run TEXT NOT NULL,
    receipt TEXT NOT NULL
);
CREATE INDEX connections_of_run ON connections (run);
