"""Repeated games against a scripted partner, after Riemer et al.: does a model use what it knows of the other?"""
