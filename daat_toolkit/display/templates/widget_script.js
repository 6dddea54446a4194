{# Each file of a view as a function that returns its exports. The last line hands the view to its host. #}
{% for body, names in modules %}
const module{{ loop.index0 }} = (() => {
{{ body | safe }}
return { {{ names | join(", ") | safe }} };
})();
{% endfor %}
export default {{ host }}.host({{ view }});
