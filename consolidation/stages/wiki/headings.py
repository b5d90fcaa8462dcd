"""Everyday names of subjects, for a group of notes that share a meaning but no word."""

_BY_FIELD = """
    Architecture, APIs, Authentication, Build and toolchain, Caching, Code review, Coding style,
    Command-line interface, Configuration, Continuous integration, Databases, Database schema,
    Debugging, Dependencies and packages, Documentation, Error handling, File formats, Front end,
    Git and commits, Local development, Localisation, Logging and output, Mobile app, Performance,
    Releases, Search, Testing, Types and type checking, User interface, Versions and compatibility

    Access and permissions, Backups, Cloud infrastructure, Containers, Deployment, Hardware,
    Incidents, Monitoring and alerts, Networking, Scheduled jobs, Security, Servers and services,
    Storage, Sensors and devices

    Analytics, Data pipelines, Data quality, Data retention, Data warehouse, Datasets, Experiments,
    Metrics and definitions, Model training, Privacy and personal data, Reports, Research,
    Sources and citations, Laboratory work, Audio and video

    Accounting, Approvals, Billing and payments, Budgets and spending, Contacts, Contracts,
    Customers, Customer support, Hiring and staff, Insurance, Inventory, Investments,
    Legal and compliance, Marketing, Meetings and calendar, Messages and notifications, Orders,
    Payroll, People and roles, Plans and pricing, Policies, Press and media, Product roadmap,
    Property and tenants, Sales, Shipping and delivery, Suppliers, Taxes, Tasks and deadlines,
    Working style, Writing style, Dates and time zones

    Books and reading, Cars, Children and school, Education, Exercise and sport, Family,
    Films and television, Food and diet, Friends, Gardening, Health, Hobbies, Home and household,
    Money, Music, Pets, Shopping, Travel, Weather, Weekly routine

    Characters and levels, Combat and enemies, Game strategy, Items and equipment, Maps and routes,
    Quests, Story and lore, Trading
"""

HEADINGS = tuple(
    " ".join(heading.split()) for field in _BY_FIELD.split("\n\n") for heading in field.split(",")
)
