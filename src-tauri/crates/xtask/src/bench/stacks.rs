//! A small project for each package manager, with the packages that such a project usually has.

pub struct Stack {
    pub name: &'static str,
    /// The program that must be installed.
    pub tool: &'static str,
    pub files: &'static [(&'static str, &'static str)],
    /// What the person has run once. It writes the lock file and warms their caches.
    pub first_use: &'static str,
    /// What each builder does.
    pub change: &'static str,
}

const NODE: &[(&str, &str)] = &[
    (".gitignore", "node_modules\n"),
    (
        "package.json",
        r#"{"name": "shop", "type": "module", "scripts": {"test": "vitest run"},
            "dependencies": {"date-fns": "4", "express": "5", "react": "19", "react-dom": "19", "zod": "4"},
            "devDependencies": {"eslint": "9", "typescript": "5", "vite": "6", "vitest": "3"}}"#,
    ),
    ("price.js", "import { z } from 'zod';\nexport const price = (cents) => z.int().parse(cents) / 100;\n"),
    (
        "price.test.js",
        "import { expect, test } from 'vitest';\nimport { price } from './price.js';\n\
         test('is in euros', () => expect(price(250)).toBe(2.5));\n",
    ),
];
const NODE_CHANGE: &str = "echo \"export const task = $NODGATE_TASK;\" >> price.js";

const PYTHON_IGNORED: (&str, &str) = (".gitignore", ".venv\n__pycache__\n");
const PYTHON_SOURCE: (&str, &str) =
    ("price.py", "import numpy\n\n\ndef total(cents):\n    return numpy.sum(cents) / 100\n");
const PYTHON_TEST: (&str, &str) = (
    "test_price.py",
    "from price import total\n\n\ndef test_total():\n    assert total([100, 150]) == 2.5\n",
);
const PYTHON_CHANGE: &str = "echo \"TASK = $NODGATE_TASK\" >> price.py";

pub const ALL: [Stack; 6] = [
    Stack { name: "pnpm", tool: "pnpm", files: NODE, first_use: "pnpm install", change: NODE_CHANGE },
    Stack { name: "npm", tool: "npm", files: NODE, first_use: "npm install --no-audit", change: NODE_CHANGE },
    Stack {
        name: "uv",
        tool: "uv",
        files: &[
            PYTHON_IGNORED,
            PYTHON_SOURCE,
            PYTHON_TEST,
            (
                "pyproject.toml",
                "[project]\nname = 'shop'\nversion = '1'\nrequires-python = '>=3.11'\n\
                 dependencies = ['flask', 'numpy', 'requests', 'sqlalchemy']\n[dependency-groups]\ndev = ['pytest']\n",
            ),
        ],
        first_use: "uv sync",
        change: PYTHON_CHANGE,
    },
    Stack {
        name: "pip",
        tool: "python3",
        files: &[
            PYTHON_IGNORED,
            PYTHON_SOURCE,
            PYTHON_TEST,
            ("requirements.txt", "flask\nnumpy\nrequests\nsqlalchemy\npytest\n"),
        ],
        first_use: "python3 -m venv .venv && .venv/bin/pip install --quiet -r requirements.txt",
        change: PYTHON_CHANGE,
    },
    Stack {
        name: "cargo",
        tool: "cargo",
        files: &[
            (".gitignore", "target\n"),
            (
                "Cargo.toml",
                "[package]\nname = 'shop'\nedition = '2021'\n[dependencies]\n\
                 serde = { version = '1', features = ['derive'] }\nserde_json = '1'\n",
            ),
            (
                "src/lib.rs",
                "#[derive(serde::Deserialize)]\npub struct Loaf {\n    pub cents: u32,\n}\n\n#[test]\nfn is_read() {\n    \
                 assert_eq!(serde_json::from_str::<Loaf>(\"[250]\").unwrap().cents, 250);\n}\n",
            ),
        ],
        first_use: "cargo fetch --quiet",
        change: "echo \"pub const TASK: u32 = $NODGATE_TASK;\" >> src/lib.rs",
    },
    Stack {
        name: "go",
        tool: "go",
        files: &[
            ("go.mod", "module shop\n\ngo 1.22\n"),
            ("price.go", "package shop\n\nfunc Price(cents int) float64 { return float64(cents) / 100 }\n"),
            (
                "price_test.go",
                "package shop\n\nimport (\n\t\"net/http/httptest\"\n\t\"testing\"\n)\n\nfunc TestPrice(t *testing.T) {\n\t\
                 if Price(httptest.NewRecorder().Code) != 2 {\n\t\tt.Fail()\n\t}\n}\n",
            ),
        ],
        first_use: "go vet ./... && go test ./...",
        change: "printf '\\nconst Task = %s\\n' $NODGATE_TASK >> price.go",
    },
];
