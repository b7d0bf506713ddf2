//! Settings files in XML: Maven's and NuGet's. The copy is written anew from the elements that are wanted.

use roxmltree::{Document, Node};

use super::gate::{Gate, is_secret_name};

pub(super) fn maven(text: &str, gate: &mut Gate) -> Option<String> {
    let document = Document::parse(text).ok()?;
    let mut copy = String::new();
    for section in elements(document.root_element()) {
        let entries: String = match name(section) {
            "servers" => elements(section).filter_map(|entry| maven_sign_in(entry, gate)).collect(),
            // No option of Maven's wins over these, and a job's only proxy is its door.
            "proxies" => {
                gate.maven_proxy = elements(section).find_map(|entry| maven_proxy(entry, gate));
                continue;
            }
            "activeProfiles" | "mirrors" | "pluginGroups" | "profiles" => {
                elements(section).filter_map(|entry| setting(entry, gate)).collect()
            }
            _ => continue,
        };
        copy += &wrapped(section, &entries);
    }
    Some(format!("<settings>{copy}</settings>\n"))
}

fn maven_proxy(entry: Node, gate: &Gate) -> Option<String> {
    let field =
        |wanted| Some(gate.expand(elements(entry).find(|field| name(*field) == wanted)?.text()?.trim()));
    let host = field("host").filter(|_| field("active").is_none_or(|active| active != "false"))?;
    let mut address =
        url::Url::parse(&format!("http://{host}:{}", field("port").unwrap_or("8080".into()))).ok()?;
    address.set_username(&field("username").unwrap_or_default()).ok()?;
    address.set_password(field("password").as_deref()).ok()?;
    Some(address.into())
}

/// A server that has a secret passes whole or not at all.
fn maven_sign_in(entry: Node, gate: &mut Gate) -> Option<String> {
    let id = elements(entry).find(|field| name(*field) == "id").and_then(|id| id.text());
    let registry = format!("{} (Maven)", id.unwrap_or("default").trim());
    // A header that carries a token has it as its `value`.
    let is_secret = |field: Node| is_secret_name(name(field)) || name(field) == "value";
    if !entry.descendants().any(is_secret) {
        return setting(entry, gate);
    }
    let copy = write(entry, &mut |field, text| match is_secret(field) {
        true => gate.token(&registry, text).or(Some(String::new())),
        false => gate.value(text).or(Some(String::new())),
    });
    copy.filter(|_| gate.is_ticked(&registry))
}

pub(super) fn nuget(text: &str, gate: &mut Gate) -> Option<String> {
    let document = Document::parse(text).ok()?;
    let mut copy = String::new();
    for section in elements(document.root_element()) {
        match name(section) {
            "disabledPackageSources" | "packageSourceMapping" | "packageSources" => {
                copy.extend(setting(section, gate));
            }
            "packageSourceCredentials" => {
                let sources: String =
                    elements(section).filter_map(|source| nuget_sign_in(source, gate)).collect();
                copy += &wrapped(section, &sources);
            }
            _ => {}
        }
    }
    Some(format!("<configuration>{copy}</configuration>\n"))
}

fn nuget_sign_in(source: Node, gate: &mut Gate) -> Option<String> {
    let registry = format!("{} (NuGet)", name(source).replace("_x0020_", " "));
    let passwords = elements(source).filter(|field| field.attribute("key").is_some_and(is_secret_name));
    for password in passwords.filter_map(|field| field.attribute("value")) {
        gate.token(&registry, password);
    }
    write(source, &mut |_, text| Some(text.into())).filter(|_| gate.is_ticked(&registry))
}

/// A Maven profile's properties are left out, since people keep passphrases there.
fn setting(element: Node, gate: &mut Gate) -> Option<String> {
    write(element, &mut |field, text| {
        let is_property = field.ancestors().any(|above| name(above) == "properties");
        if is_property && !name(field).to_ascii_lowercase().contains("repo") || is_secret_name(name(field)) {
            return None;
        }
        gate.value(text)
    })
}

/// Writes an element with each text and attribute as `keep` gives it, and without those that it refuses.
fn write(element: Node, keep: &mut dyn FnMut(Node, &str) -> Option<String>) -> Option<String> {
    let mut attributes = String::new();
    for attribute in element.attributes() {
        attributes += &format!(" {}=\"{}\"", attribute.name(), escaped(&keep(element, attribute.value())?));
    }
    let content = if elements(element).next().is_some() {
        elements(element).filter_map(|child| write(child, keep)).collect()
    } else {
        let text: String = element.children().filter(Node::is_text).filter_map(|part| part.text()).collect();
        escaped(&keep(element, text.trim())?)
    };
    let name = name(element);
    Some(if content.is_empty() {
        format!("<{name}{attributes}/>\n")
    } else {
        format!("<{name}{attributes}>{content}</{name}>\n")
    })
}

fn wrapped(element: Node, content: &str) -> String {
    format!("<{0}>{content}</{0}>\n", name(element))
}

fn elements<'a, 'input>(parent: Node<'a, 'input>) -> impl Iterator<Item = Node<'a, 'input>> {
    parent.children().filter(Node::is_element)
}

fn name<'a>(element: Node<'a, '_>) -> &'a str {
    element.tag_name().name()
}

pub(super) fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;")
}
