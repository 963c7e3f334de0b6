"""Flows and plans as JSON, text and Mermaid."""
